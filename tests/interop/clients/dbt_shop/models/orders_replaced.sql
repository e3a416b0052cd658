{{ config(
  materialized='incremental', incremental_strategy='delete+insert', unique_key=['customer_id', 'id'],
  on_schema_change='append_new_columns', pre_hook="{% if is_incremental() %} delete from {{ this }} where status = 'returned' {% endif %}"
) }}
select customer_id, id, status {% if day() > 1 %}, amount / 4 as instalment {% endif %} {% if day() > 2 %}, tags[1] as tag {% endif %}
from {{ ref('changed_orders') }}
