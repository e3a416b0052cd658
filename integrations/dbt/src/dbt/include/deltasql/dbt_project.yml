config-version: 2
name: dbt_deltasql
version: 1.0
macro-paths: [macros]
