{{ config(materialized='incremental', unique_key='customer_id', on_schema_change='fail') }}
-- depends_on: {{ ref('changed_orders') }}
select customer_id, count(*) as orders, sum(amount) as amount
from {{ ref('stg_orders') }}
{% if is_incremental() %} where customer_id in (select customer_id from {{ ref('changed_orders') }}) {% endif %}
group by 1
