berth_reserved_ports:
  - {port: 9400, owner: node-metrics}
  - {port: 9410, owner: agent}
  - {port: 9000, owner: exporter}
