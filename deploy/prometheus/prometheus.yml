global:
  scrape_interval: 10s
  evaluation_interval: 30s

rule_files: [alerts.yml]

# The alerts and dashboards use these two job names. Compose's DNS lists every replica.
scrape_configs:
  - job_name: rxwatch
    dns_sd_configs:
      - { names: [worker], type: A, port: 9464, refresh_interval: 10s }
  - job_name: rxwatch-signals
    dns_sd_configs:
      - { names: [signals], type: A, port: 9464, refresh_interval: 10s }
