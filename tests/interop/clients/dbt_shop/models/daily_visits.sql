{{ config(
  materialized='incremental', incremental_strategy='microbatch', unique_key='id',
  event_time='seen_at', batch_size='day', begin='2024-03-01'
) }}
select id, seen_at, details ->> 'page' as page from {{ source('raw', 'visits') }}
