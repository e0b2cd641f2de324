# Scrapes the rigs that rigs.yml lists. File names start at this file's folder.
global:
  scrape_interval: 15s
  evaluation_interval: 1m

rule_files:
  - alerts.yml

scrape_configs:
  # The alerts and the Grafana dashboard look for this job name.
  - job_name: hashrig
    authorization:
      credentials_file: hashrig.token # holds the rigs' api.token
    file_sd_configs:
      - files: [rigs.yml]
