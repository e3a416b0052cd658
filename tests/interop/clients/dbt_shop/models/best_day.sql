{{ config(materialized='table' if day() == 2 else 'view') }}
select * from {{ ref('best_days') }} where place = 1
