select *, placed_at::date as placed_on, shipped_at - placed_at as lead_time
from {{ source('raw', 'orders') }}
