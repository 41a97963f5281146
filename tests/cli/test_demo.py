from tests.rig.daemon import Daemon, rxwatch


def test_the_demo_shows_flags_and_catches_its_surge():
    with Daemon("demo") as demo:
        demo.until(
            lambda: any("SIGNAL" in line and "adr:levofloxacin" in line for line in demo.log.splitlines())
        )
        demo.until(lambda: " drug  " in demo.log)
        assert demo.stop() == 0
        assert "Traceback" not in demo.log


def test_the_demo_stays_out_of_live_topics_named_by_variables(site):
    live = {f"RXWATCH_{name.upper()}": value for name, value in site.options.items()}
    assert rxwatch("demo", "--feed-only", seconds=2, env=live).returncode == 0
    assert "holds no records yet" in rxwatch("check", env=live).stdout
    assert "demo.tweets.raw" in site.kafka.admin.list_topics().topics
