select placed_on, sum(gross) as gross, rank() over (order by sum(gross) desc) as place from {{ ref('revenue') }} group by 1
