select o.id, o.customer_id, o.placed_on, o.lead_time, {{ function('gross') }}(o.amount, c.vat)::numeric(12, 2) as gross
from {{ ref('stg_orders') }} o
join {{ ref('dim_customers') }} c on c.id = o.customer_id
