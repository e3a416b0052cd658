select c.id, c.name, c.country, k.name as country_name, k.vat
from {{ source('raw', 'customers') }} c
left join {{ ref('countries') }} k on k.code = c.country
