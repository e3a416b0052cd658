{{ config(materialized='ephemeral') }}
select * from {{ ref('stg_orders') }}
{% if not flags.FULL_REFRESH %}where updated_at >= {{ today() }}{% endif %}
