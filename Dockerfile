FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w" -o /deltasql ./cmd/deltasql

FROM alpine:3.22
RUN adduser -D deltasql && install -d -o deltasql /data
COPY --from=build /deltasql /usr/local/bin/deltasql
USER deltasql
WORKDIR /data
# Listening beyond loopback needs users: make the file with `deltasql user add`.
# It also demands TLS, unless DELTASQL_TLS=optional.
ENV DELTASQL_LISTEN=0.0.0.0:5433 DELTASQL_USERS=/data/users.json
EXPOSE 5433
ENTRYPOINT ["deltasql"]
CMD ["serve"]
