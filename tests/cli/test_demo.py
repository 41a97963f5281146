from tests.rig.daemon import Daemon


def test_the_demo_shows_flags_and_catches_its_surge():
    with Daemon("demo") as demo:
        demo.until(
            lambda: any("SIGNAL" in line and "adr:levofloxacin" in line for line in demo.log.splitlines())
        )
        demo.until(lambda: " drug  " in demo.log)
        assert demo.stop() == 0
        assert "Traceback" not in demo.log
