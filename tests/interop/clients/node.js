// Sends and receives every type with node-postgres, at the URL given.
const assert = require("node:assert");
const { Client } = require("pg");

const values = {
  bool: true,
  smallint: -3,
  int: 70000,
  bigint: "9000000000",
  real: 1.5,
  float8: -2.25,
  "numeric(20,3)": "12345678901234567.891",
  text: "çay ☕",
  bytea: Buffer.from([0, 255]),
  date: new Date("2024-02-29T00:00:00Z"),
  time: "12:34:56",
  timestamp: new Date("2024-02-29T01:02:03.004Z"),
  timestamptz: new Date("2024-02-29T01:02:03.004Z"),
  uuid: "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
  "int[]": [1, null, 3],
  jsonb: { a: [1, 2] },
  "struct<a: int>": { a: 1 },
};

async function main() {
  const client = new Client(process.argv[2]);
  await client.connect();
  const types = Object.keys(values);
  await client.query(`CREATE TABLE t (${types.map((type, i) => `c${i} ${type}`)})`);
  await client.query(`INSERT INTO t VALUES (${types.map((_, i) => `$${i + 1}`)})`, Object.values(values));
  const result = await client.query({ text: "SELECT * FROM t", rowMode: "array" });
  assert.deepStrictEqual(result.rows, [Object.values(values)]);
  const spans = await client.query("SELECT $1::interval AS span", ["2 days"]);
  assert.strictEqual(spans.rows[0].span.days, 2);
  await assert.rejects(client.query("SELECT nothing"), { code: "42703" });
  await client.end();
  console.log("ok");
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});
