snapshots:
  - name: customer_history
    relation: source('raw', 'customers')
    config:
      unique_key: id
      strategy: timestamp
      updated_at: updated_at
      hard_deletes: invalidate
      grants: {select: [analyst]}
  - name: order_history
    relation: source('raw', 'orders')
    config:
      unique_key: id
      strategy: check
      check_cols: [status, amount]
      hard_deletes: new_record
      dbt_valid_to_current: "timestamp '9999-12-31'"
