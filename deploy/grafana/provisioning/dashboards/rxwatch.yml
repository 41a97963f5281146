apiVersion: 1
providers:
  - name: rxwatch
    type: file
    options:
      path: /etc/grafana/dashboards
