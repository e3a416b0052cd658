{% macro deltasql__create_csv_table(model, agate_table) %}
  {% set column_types = config.get('column_types') or {} %}
  {% set sql %}
    create or replace table {{ this }} (
      {%- for name in agate_table.column_names %}
        {{ adapter.quote_seed_column(name | string, config.get('quote_columns')) }}
        {{ column_types.get(name, adapter.convert_type(agate_table, loop.index0)) }}{{ ',' if not loop.last }}
      {%- endfor %}
    )
    {{ deltasql_table_clauses() }}
  {% endset %}
  {% call statement('_') %}{{ sql }}{% endcall %}
  {{ return(sql) }}
{% endmacro %}


{% macro deltasql__reset_csv_table(model, full_refresh, old_relation, agate_table) %}
  {% if full_refresh %}
    {{ return(create_csv_table(model, agate_table)) }}
  {% endif %}
  {{ return(default__reset_csv_table(model, full_refresh, old_relation, agate_table)) }}
{% endmacro %}
