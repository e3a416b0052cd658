{{ config(
  materialized='incremental', incremental_strategy='merge', unique_key='id', on_schema_change='sync_all_columns',
  merge_exclude_columns=['first_seen'], cluster_by=['id'], indexes=[{'columns': ['id'], 'unique': true}]
) }}
select
  id,
  {{ day() }} as first_seen,
  {% if day() == 1 %} customer_id, amount::int as amount, {% else %} amount, lead_time, {% endif %}
  status::varchar({{ 8 + day() }}) as status
from {{ ref('changed_orders') }}
