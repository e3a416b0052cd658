functions:
  - name: gross
    arguments:
      - {name: net, data_type: numeric}
      - {name: vat, data_type: double precision}
    returns: {data_type: numeric}
