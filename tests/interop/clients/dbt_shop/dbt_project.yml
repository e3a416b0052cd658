# A shop's marts. SHOP_DAY changes some models' columns, as edits between two runs would.
name: shop
profile: shop

flags:
  send_anonymous_usage_stats: false

on-run-start:
  - create table if not exists {{ target.schema }}.audit (day int, event text, row_count bigint)
on-run-end:
  - insert into {{ target.schema }}.audit values ({{ day() }}, 'end', null)

models:
  shop:
    +persist_docs: {relation: true, columns: true}
    +post-hook: "{{ audit() }}"
