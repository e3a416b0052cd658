select id, name, coalesce(country_name, 'unknown') as country, vat from {{ ref('stg_customers') }}
