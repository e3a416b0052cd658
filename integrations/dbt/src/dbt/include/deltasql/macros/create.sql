{# One statement, so that a model may read its own earlier rows, also under a contract. #}
{% macro deltasql__create_table_as(temporary, relation, sql) -%}
  {%- if temporary -%}
    {{ return(postgres__create_table_as(temporary, relation, sql)) }}
  {%- endif -%}

  {{ config.get('sql_header') or '' }}

  create or replace table {{ relation }}
  {% if config.get('contract').enforced %}
    {{ get_assert_columns_equivalent(sql) }}
    {{ get_table_columns_and_constraints() }}
    {%- set sql = get_select_subquery(sql) %}
  {% endif %}
  {{ deltasql_table_clauses() }}
  as (
    {{ sql }}
  );
{%- endmacro %}


{% macro deltasql_table_clauses() -%}
  {%- for clause, key in [('partitioned by', 'partition_by'), ('cluster by', 'cluster_by')] if config.get(key) %}
    {%- set columns = config.get(key) %}
    {{ clause }} ({{ columns if columns is string else columns | join(', ') }})
  {%- endfor %}
  {%- if config.get('tblproperties') %}
    tblproperties (
      {%- for key, value in config.get('tblproperties').items() %}
        {{ deltasql_literal(key) }} = {{ deltasql_literal(value) }}{{ ',' if not loop.last }}
      {%- endfor %}
    )
  {%- endif %}
{%- endmacro %}


{# YAML reads true as a Boolean, which Jinja would write as True. #}
{% macro deltasql_literal(value) -%}
  '{{ (value | lower if value is boolean else value | string) | replace("'", "''") }}'
{%- endmacro %}


{# A table that is replaced keeps its grants, so dbt must revoke those that are no longer configured. #}
{% macro deltasql__copy_grants() %}
  {{ return(true) }}
{% endmacro %}


{# The default copies the column to a new one at the end, and drops the views that read it. #}
{% macro deltasql__alter_column_type(relation, column_name, new_column_type) -%}
  {% call statement('alter_column_type') %}
    alter table {{ relation }} alter column {{ adapter.quote(column_name) }} type {{ new_column_type }}
  {% endcall %}
{%- endmacro %}
