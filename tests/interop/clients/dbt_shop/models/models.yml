sources:
  - name: raw
    tables:
      - name: customers
      - name: orders
      - name: visits
        config: {event_time: seen_at}

models:
  - name: dim_customers
    description: One row for each customer's latest state
    config:
      materialized: table
      contract: {enforced: true}
      grants: {select: "{{ ['analyst', 'auditor'] if env_var('SHOP_DAY') | int == 1 else ['analyst'] }}"}
    columns:
      - {name: id, data_type: int, description: The shop's key, constraints: [{type: primary_key}]}
      - {name: name, data_type: text, constraints: [{type: not_null}, {type: unique}]}
      - {name: country, data_type: text}
      - {name: vat, data_type: double precision, constraints: [{type: check, expression: vat < 1}]}
  - name: fct_orders
    config:
      materialized: table
      contract: {enforced: true}
      indexes: [{columns: [placed_on]}]
    constraints:
      - {type: primary_key, columns: [id]}
      - {type: foreign_key, columns: [customer_id], to: ref('dim_customers'), to_columns: [id]}
    columns:
      - {name: id, data_type: bigint, data_tests: [unique, not_null]}
      - {name: customer_id, data_type: int}
      - {name: placed_on, data_type: date}
      - {name: lead_time, data_type: interval}
      - {name: gross, data_type: "numeric(12, 2)"}
  - name: best_days
    config:
      grants: {select: [analyst]}
  - name: orders_merged
    config:
      grants: {select: "{{ ['analyst'] if env_var('SHOP_DAY') | int < 3 else ['auditor'] }}", insert: [auditor]}
    columns:
      - name: status
        data_tests:
          - accepted_values:
              arguments: {values: [placed, shipped, returned]}
              config: {store_failures: true}

unit_tests:
  - name: revenue_adds_up
    model: best_days
    given:
      - input: ref('revenue')
        rows: [{placed_on: 2024-01-01, gross: 1.5}, {placed_on: 2024-01-01, gross: 2}]
    expect:
      rows: [{placed_on: 2024-01-01, place: 1}]
