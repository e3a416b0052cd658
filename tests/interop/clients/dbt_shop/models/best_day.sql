{{ config(materialized='table' if var('day') == 2 else 'view') }}
select * from {{ ref('best_days') }} where place = 1
