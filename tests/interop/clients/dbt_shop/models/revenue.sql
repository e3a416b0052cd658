{{ config(materialized='table', partition_by='placed_on', tblproperties={'delta.enableChangeDataFeed': true, 'team': "Ada's"}) }}
select placed_on, country, count(*) as orders, sum(gross) as gross, round(avg(gross), 2) as mean, max(lead_time) as slowest
from {{ ref('fct_orders') }} o
join {{ ref('dim_customers') }} c on c.id = o.customer_id
group by 1, 2
