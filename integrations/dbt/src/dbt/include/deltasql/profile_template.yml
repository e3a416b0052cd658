fixed:
  type: deltasql
  dbname: deltasql
prompts:
  host:
    default: 127.0.0.1
  port:
    default: 5433
    type: int
  user:
    hint: any name, if the server has no users file
  pass:
    default: ""
    hide_input: true
  schema:
    hint: where dbt builds models
  threads:
    default: 4
    type: int
