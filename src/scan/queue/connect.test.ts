import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:tls";
import { expect, onTestFinished, test } from "vitest";
import { OPENSSL, selfSigned } from "../../../test/certificates.js";
import { describeWithRedis, MODEL, queueRig, REFUSAL } from "../../../test/queue-rig.js";
import { startRedis } from "../../../test/redis-server.js";
import { describeNeeding, findProgram } from "../../../test/requirements.js";
import { scratch } from "../../../test/scratch.js";
import { scriptedServer } from "../../../test/scripted-server.js";
import { connect, parseRedisAddress } from "./connect.js";

const PASSWORD = "open/sesame#1";

test("a URL is shown without its user and password", () => {
  expect(parseRedisAddress("rediss://me:a%2Fb@cache.test:7000/2", {})).toEqual({
    shown: "rediss://cache.test:7000/2",
    options: {
      host: "cache.test",
      port: 7000,
      db: 2,
      username: "me",
      password: "a/b",
      tls: { servername: "cache.test" },
    },
  });
});

test.each([
  "",
  "redis://",
  "cache.test:7000",
  "http://:sesame@cache.test",
  "redis://sesame:12/34@cache.test",
  "redis://sesame:12#34@cache.test",
  "redis://:sesame%@cache.test",
  "redis://cache.test?password=sesame",
])("%j is refused and not repeated", (url) => {
  expect(() => parseRedisAddress(url, {})).toThrow(/^--queue is not a Redis URL(?!.*sesame)/);
});

describeWithRedis("connecting", () => {
  test("takes the password from the URL or the environment, and shows neither it nor a wrong one", async () => {
    const rig = await queueRig({ password: PASSWORD });
    const worker = await rig.worker((await scriptedServer(() => REFUSAL)).url);
    const [right, wrong, none] = await Promise.all([
      rig.scanHere(["--queue", rig.server.url], { LEAKTIGHT_QUEUE_PASSWORD: PASSWORD }).finished,
      rig.scanHere(["--queue", rig.url.replace("open", "shut")]).finished,
      rig.scanHere(["--queue", rig.server.url]).finished,
    ]);
    expect([right.code, wrong.code, none.code]).toEqual([0, 2, 2]);
    expect(wrong.stderr).toMatch(/^leaktight: Redis at \S+ wants another password.*\n$/);
    expect(JSON.stringify([right, wrong, worker.output])).not.toContain("sesame");
  });

  test("without a Redis, a scan and a worker each end with one line and exit 3", async () => {
    const rig = await queueRig({ password: PASSWORD });
    await rig.server.kill();
    const worker = rig.start(["worker", "--queue", rig.url, "--model", MODEL]);
    const stderr = `leaktight: Cannot reach Redis at ${rig.server.url} (ECONNREFUSED). Start it, or correct --queue.\n`;
    for (const { finished } of [worker, rig.scan()]) expect(await finished).toMatchObject({ code: 3, stderr });
  });
});

describeWithRedis("a server that the queue cannot use", () => {
  async function redisWith(args) {
    const server = await startRedis(findProgram("valkey-server", "redis-server"), scratch(), args);
    onTestFinished(server.kill);
    return server;
  }
  const user = (rules) => ["--user", "me", "on", ">sesame", ...rules.split(" ")];

  test.each([
    ["--cluster-enabled yes".split(" "), "", /is a cluster/],
    ["--cluster-enabled yes".split(" "), "/2", /is a cluster/],
    [user("~other:* +@all"), "", /denies this user.*~leaktight:\*/],
    [user("~* +@all -@scripting"), "", /denies this user/],
    [user("~* +@all -@stream"), "", /denies this user/],
    [user("~* +@all -@blocking"), "", /denies this user/],
    [user("~* +@all -@transaction"), "", /denies this user/],
  ])("%j is named at once", async (args, database, message) => {
    const { url } = await redisWith(args);
    const address = (args[0] === "--user" ? url.replace("//", "//me:sesame@") : url) + database;
    await expect(connect(address, "worker", {})).rejects.toMatchObject({
      code: "config",
      message: expect.stringMatching(message),
    });
  });

  test("the advised rules are enough, and the check leaves no key", async () => {
    const { url } = await redisWith(user("~leaktight:* +@all -@dangerous +info"));
    const { redis } = await connect(url.replace("//", "//me:sesame@"), "coordinator", {});
    expect(await redis.dbsize()).toBe(0);
    redis.disconnect();
  });

  describeNeeding("OpenSSL", OPENSSL, "over TLS", () => {
    test("a self-signed certificate is named at once", async () => {
      const { cert, key } = selfSigned(scratch(), "queue");
      const server = createServer({ cert: readFileSync(cert), key: readFileSync(key) }).listen(0, "127.0.0.1");
      onTestFinished(() => void server.close());
      await once(server, "listening");
      await expect(connect(`rediss://127.0.0.1:${server.address().port}`, "worker", {})).rejects.toMatchObject({
        code: "config",
        message: expect.stringMatching(/SELF_SIGNED.*NODE_EXTRA_CA_CERTS/),
      });
    });
  });
});
