-- A month of page views in one wide table. Most rows have no search phrase, phone or advertisement.
WITH drawn AS (
    SELECT
        i,
        hash(i, 1) % 1500 * (hash(i, 2) % 1500) + hash(i, 3) % 3 AS person,
        hash(i, 4) % 40 * (hash(i, 5) % 40) * (hash(i, 6) % 4) AS site,
        hash(i, 7) % 700 * (hash(i, 8) % 700) % (1 + site * 5) AS page,
        hash(i, 9) % 600 * (hash(i, 10) % 600) AS phrase,
        ['weather', 'recipes', 'football', 'погода', 'tickets', 'maps', 'cinema', 'новости', 'used cars', 'jobs',
            'music', 'translate', 'hotels'] AS words
    FROM range($rows // 2) AS numbers(i)
)
SELECT
    (hash(i, 11) >> 1)::BIGINT AS view_id,
    TIMESTAMP '2024-07-01' + to_seconds(i * 2 * 2678400 // $rows) AS viewed,
    viewed::DATE AS day,
    site::INT AS site_id,
    (hash(person) >> 1)::BIGINT AS user_id,
    (hash(person, 1) % 2000000000)::INT AS address,
    (hash(person, 2) % 60 * (hash(person, 3) % 60))::INT AS region,
    (hash(person, 4) % 40)::SMALLINT AS system,
    (hash(person, 5) % 25)::SMALLINT AS browser,
    [1024, 1280, 1366, 1440, 1920, 2560, 390, 412][1 + (hash(person, 6) % 8)::INT]::SMALLINT AS width,
    [768, 720, 900, 1080, 1440, 844][1 + (hash(person, 7) % 6)::INT]::SMALLINT AS height,
    CASE WHEN hash(person, 8) % 12 = 0 THEN 'Phone ' || hash(person, 9) % 12 * (hash(person, 10) % 12) ELSE '' END AS phone,
    ['en', 'de', 'ru', 'fr', 'es', 'pt'][1 + (hash(person, 11) % 6)::INT] AS language,
    'https://' || CASE WHEN site % 3 = 0 THEN 'www.' ELSE '' END || 'site' || site || '.example/'
        || ['catalog', 'forum/thread', 'article', 'search', 'gallery/album'][1 + (page % 5)::INT] || '/' || page
        || CASE WHEN page % 4 = 0 THEN '?source=newsletter&session=' || hash(page, site) % 100000000 ELSE '' END AS url,
    (hash(url) >> 1)::BIGINT AS url_hash,
    'All about ' || words[1 + (page % 13)::INT] || ' and ' || words[1 + (site % 13)::INT] || ', page ' || page
        || CASE WHEN page % 97 = 0 THEN ' | Portal' ELSE '' END AS title,
    CASE WHEN hash(i, 12) % 5 = 0 THEN ''
        ELSE 'http://' || CASE WHEN phrase % 2 = 0 THEN 'www.' ELSE '' END || 'from' || phrase % 3000 || '.example/'
            || CASE WHEN phrase % 53 = 0 THEN 'portal/' ELSE 'link/' END || phrase END AS referrer,
    CASE WHEN hash(i, 13) % 8 = 0
        THEN words[1 + (phrase % 13)::INT] || ' ' || words[1 + (phrase // 13 % 13)::INT] || ' ' || phrase // 169
        ELSE '' END AS search,
    CASE WHEN search = '' THEN 0 ELSE 1 + hash(i, 14) % 5 * (hash(i, 15) % 5) END::SMALLINT AS search_engine,
    CASE WHEN hash(i, 16) % 150 = 0 THEN 1 + hash(i, 17) % 18 ELSE 0 END::SMALLINT AS advertiser,
    (hash(i, 18) % 10)::SMALLINT - 1::SMALLINT AS source,
    (hash(i, 19) % 14 = 0)::SMALLINT AS is_refresh,
    (hash(i, 20) % 20 = 0)::SMALLINT AS is_link,
    (hash(i, 21) % 200 = 0)::SMALLINT AS is_download,
    (hash(i, 22) % 100 * (hash(i, 23) % 100))::INT AS load_ms
FROM drawn
