{{ config(materialized='incremental', incremental_strategy='append', on_schema_change='ignore') }}
select id, status, updated_at {% if day() > 1 %}, amount {% endif %} from {{ ref('changed_orders') }}
