{% macro day() %}{{ return(env_var('SHOP_DAY') | int) }}{% endmacro %}

{# All threads write to this one table, each in its model's transaction. #}
{% macro audit() %}
  insert into {{ target.schema }}.audit select {{ day() }}, '{{ this.name }}', count(*) from {{ this }}
{% endmacro %}

{% macro today() %}(timestamp '2024-03-01' + interval '{{ day() - 1 }} days'){% endmacro %}

{# Snapshots go by the day, so that two databases get equal rows. #}
{% macro snapshot_get_time() %}{{ today() }}{% endmacro %}
