-- A month of page views in one wide table. Most rows have no search phrase, phone or advertisement.
WITH drawn AS (
    SELECT
        i,
        draw(i, 1) % 1500 * (draw(i, 2) % 1500) + draw(i, 3) % 3 AS person,
        draw(i, 4) % 40 * (draw(i, 5) % 40) * (draw(i, 6) % 4) AS site,
        draw(i, 7) % 700 * (draw(i, 8) % 700) % (1 + site * 5) AS page,
        draw(i, 9) % 600 * (draw(i, 10) % 600) AS phrase,
        ['weather', 'recipes', 'football', 'погода', 'tickets', 'maps', 'cinema', 'новости', 'used cars', 'jobs',
            'music', 'translate', 'hotels'] AS words
    FROM range($rows // 2) AS numbers(i)
)
SELECT
    (draw(i, 11) >> 1)::BIGINT AS view_id,
    TIMESTAMP '2024-07-01' + to_seconds(i * 2 * 2678400 // $rows) AS viewed,
    viewed::DATE AS day,
    site::INT AS site_id,
    (hash(person) >> 1)::BIGINT AS user_id,
    (draw(person, 1) % 2000000000)::INT AS address,
    (draw(person, 2) % 60 * (draw(person, 3) % 60))::INT AS region,
    (draw(person, 4) % 40)::SMALLINT AS system,
    (draw(person, 5) % 25)::SMALLINT AS browser,
    [1024, 1280, 1366, 1440, 1920, 2560, 390, 412][1 + (draw(person, 6) % 8)::INT]::SMALLINT AS width,
    [768, 720, 900, 1080, 1440, 844][1 + (draw(person, 7) % 6)::INT]::SMALLINT AS height,
    CASE WHEN draw(person, 8) % 12 = 0 THEN 'Phone ' || draw(person, 9) % 12 * (draw(person, 10) % 12) ELSE '' END AS phone,
    ['en', 'de', 'ru', 'fr', 'es', 'pt'][1 + (draw(person, 11) % 6)::INT] AS language,
    'https://' || CASE WHEN site % 3 = 0 THEN 'www.' ELSE '' END || 'site' || site || '.example/'
        || ['catalog', 'forum/thread', 'article', 'search', 'gallery/album'][1 + (page % 5)::INT] || '/' || page
        || CASE WHEN page % 4 = 0 THEN '?source=newsletter&session=' || draw(page, site) % 100000000 ELSE '' END AS url,
    (hash(url) >> 1)::BIGINT AS url_hash,
    'All about ' || words[1 + (page % 13)::INT] || ' and ' || words[1 + (site % 13)::INT] || ', page ' || page
        || CASE WHEN page % 97 = 0 THEN ' | Portal' ELSE '' END AS title,
    CASE WHEN draw(i, 12) % 5 = 0 THEN ''
        ELSE 'http://' || CASE WHEN phrase % 2 = 0 THEN 'www.' ELSE '' END || 'from' || phrase % 3000 || '.example/'
            || CASE WHEN phrase % 53 = 0 THEN 'portal/' ELSE 'link/' END || phrase END AS referrer,
    CASE WHEN draw(i, 13) % 8 = 0
        THEN words[1 + (phrase % 13)::INT] || ' ' || words[1 + (phrase // 13 % 13)::INT] || ' ' || phrase // 169
        ELSE '' END AS search,
    CASE WHEN search = '' THEN 0 ELSE 1 + draw(i, 14) % 5 * (draw(i, 15) % 5) END::SMALLINT AS search_engine,
    CASE WHEN draw(i, 16) % 150 = 0 THEN 1 + draw(i, 17) % 18 ELSE 0 END::SMALLINT AS advertiser,
    (draw(i, 18) % 10)::SMALLINT - 1::SMALLINT AS source,
    (draw(i, 19) % 14 = 0)::SMALLINT AS is_refresh,
    (draw(i, 20) % 20 = 0)::SMALLINT AS is_link,
    (draw(i, 21) % 200 = 0)::SMALLINT AS is_download,
    (draw(i, 22) % 100 * (draw(i, 23) % 100))::INT AS load_ms
FROM drawn
