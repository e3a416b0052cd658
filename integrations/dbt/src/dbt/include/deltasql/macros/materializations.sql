{% materialization table, adapter='deltasql' %}
  {% set existing_relation = load_cached_relation(this) %}
  {% set target_relation = this.incorporate(type='table') %}

  {{ run_hooks(pre_hooks, inside_transaction=False) }}
  {{ run_hooks(pre_hooks, inside_transaction=True) }}

  {% if existing_relation and existing_relation.is_table %}
    {% do deltasql_drop_references_to(existing_relation) %}
  {% elif existing_relation %}
    {% do deltasql_drop_keeping_views(existing_relation) %}
  {% endif %}

  {% call statement('main') %}
    {{ get_create_table_as_sql(False, target_relation, sql) }}
  {% endcall %}
  {% do create_indexes(target_relation) %}

  {{ run_hooks(post_hooks, inside_transaction=True) }}
  {% do apply_grants(target_relation, config.get('grants'), should_revoke(existing_relation)) %}
  {% do persist_docs(target_relation, model) %}
  {{ adapter.commit() }}
  {{ run_hooks(post_hooks, inside_transaction=False) }}

  {{ return({'relations': [target_relation]}) }}
{% endmaterialization %}


{# A full refresh is the build of a table. #}
{% materialization incremental, adapter='deltasql' %}
  {% set existing_relation = load_cached_relation(this) %}
  {% if existing_relation and (should_full_refresh() or not existing_relation.is_table) %}
    {{ return(dbt.materialization_table_deltasql()) }}
  {% endif %}
  {{ return(dbt.materialization_incremental_default()) }}
{% endmaterialization %}


{# Views find their tables by name, so those that read a relation outlast it if it goes under another name. #}
{% macro deltasql_drop_keeping_views(relation) %}
  {% set backup = make_backup_relation(relation, relation.type) %}
  {% do drop_relation_if_exists(load_cached_relation(backup)) %}
  {% do adapter.rename_relation(relation, backup) %}
  {% do adapter.drop_relation(backup) %}
{% endmacro %}


{#
  A parent is built before its children, whose old rows may refer to keys that it no longer has.
  As on PostgreSQL, their foreign keys go, and each child declares its own again when it is replaced.
#}
{% macro deltasql_drop_references_to(relation) %}
  {% if config.get('contract').enforced or config.get('indexes') %}
    {% set references %}
      select conrelid::regclass::text, quote_ident(conname) from pg_constraint
      where confrelid = {{ deltasql_literal(relation.include(database=false)) }}::regclass and conrelid <> confrelid
    {% endset %}
    {% for child, name in run_query(references) %}
      {% do run_query('alter table ' ~ child ~ ' drop constraint ' ~ name) %}
    {% endfor %}
  {% endif %}
{% endmacro %}
