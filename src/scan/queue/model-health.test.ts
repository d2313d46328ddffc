import { expect, test } from "vitest";
import { describeWithRedis, leakyScript, queueRig, tableOf, until } from "../../../test/queue-rig.js";
import { scriptedServer } from "../../../test/scripted-server.js";

describeWithRedis("a worker whose server was down", () => {
  test("takes jobs again once it is back", async () => {
    const rig = await queueRig();
    let down = true;
    const server = await scriptedServer((call) => (down ? { status: 502 } : leakyScript(call)));
    const worker = await rig.worker(server.url, ["--retries", "0"]);
    const scan = rig.scan();
    await until(() => worker.output.stderr.includes("Taking no jobs"));
    down = false;
    expect(tableOf(await scan.finished)).toMatchObject({ complete: true, totals: { leak: 9, inconclusive: 0 } });
  });
});
