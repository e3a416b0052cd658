select 'Best day: ' || placed_on as text from {{ ref('best_day') }}
