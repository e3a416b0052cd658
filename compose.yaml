# deltasql on MinIO, for trying it out:
#   PASSWORD=choose-one docker compose up --build
#   psql 'host=127.0.0.1 port=5433 user=admin dbname=deltasql sslmode=require'
# The server demands TLS, with a certificate of its own whose fingerprint is in its log.
services:
  minio:
    image: minio/minio:RELEASE.2025-01-20T14-49-07Z
    entrypoint: [sh, -c, "mkdir -p /data/lake && exec minio server /data"]
    environment:
      MINIO_ROOT_USER: deltasql
      MINIO_ROOT_PASSWORD: ${PASSWORD:?set PASSWORD to 8 characters or more}
      MINIO_UPDATE: "off"
    healthcheck:
      test: [CMD, mc, ready, local]
      interval: 2s
      retries: 30
    volumes: [lake:/data]

  deltasql:
    build: .
    depends_on:
      minio: { condition: service_healthy }
    entrypoint: [sh, -c, 'printenv AWS_SECRET_ACCESS_KEY | deltasql user add admin --admin && exec deltasql serve']
    environment:
      DELTASQL_WAREHOUSE: s3://lake/warehouse
      DELTASQL_ALLOW: s3://lake
      AWS_ENDPOINT_URL: http://minio:9000
      AWS_ACCESS_KEY_ID: deltasql
      AWS_SECRET_ACCESS_KEY: ${PASSWORD}
      AWS_EC2_METADATA_DISABLED: "true"
    ports: ["127.0.0.1:5433:5433"]

volumes:
  lake:
