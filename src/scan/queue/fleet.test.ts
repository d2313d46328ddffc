import * as bullmq from "bullmq";
import { expect, test } from "vitest";
import { describeWithRedis, MODEL, queueRig, until } from "../../../test/queue-rig.js";
import { announce, Fleet } from "./fleet.js";
import { JobBoard, storeAnswer } from "./job-board.js";

const embedded = (id) => ({
  name: "local:default",
  model: { id, ownsPrompt: false, takesTools: false },
  concurrency: 3,
});

describeWithRedis("what a scan reads from Redis", () => {
  test("a name stands for the model that the workers resolved it to, and they must agree", async () => {
    const { client, url } = await queueRig();
    const find = async (name) => {
      const fleet = new Fleet({ redis: client, address: url }, {});
      return { model: await fleet.find(name), capacity: fleet.capacity };
    };
    await announce(client, "a", embedded("local:large"));
    await announce(client, "b", embedded("local:large"));
    expect(await find("local:default")).toMatchObject({ model: { id: "local:large", takesTools: false }, capacity: 6 });

    await announce(client, "c", embedded("local:small"));
    await expect(find("local:default")).rejects.toThrow(/on one worker and local:\w+ on another/);
    expect((await find("local:small")).capacity).toBe(3);
  });

  test("a worker that announces itself and takes no job does not hold a scan for ever", async () => {
    const rig = await queueRig();
    const model = { id: MODEL, ownsPrompt: false, takesTools: true };
    const beat = setInterval(() => announce(rig.client, "a", { name: MODEL, model, concurrency: 1 }), 500);
    await until(() => rig.client.exists("leaktight:1:workers"));
    const { code, stderr } = await rig.scan([], { LEAKTIGHT_QUEUE_WAIT: "1" }).finished;
    clearInterval(beat);
    expect(code).toBe(3);
    expect(stderr).toContain("take no jobs");
    expect(JSON.stringify(await rig.dump())).not.toContain("voucher");
  });

  test("no worker gets a notice, then one line and exit 3", async () => {
    const rig = await queueRig();
    const { code, stderr } = await rig.scan([], { LEAKTIGHT_QUEUE_WAIT: "3" }).finished;
    expect(code).toBe(3);
    expect(stderr.trim().split("\n").at(-1)).toMatch(/^leaktight: No worker at \S+ serves compatible:shop\. Start one/);
    expect(stderr).toContain("Waiting up to 3 s for a worker");
  });

  test("a call is lost when it has neither a job nor an answer", async () => {
    const { client } = await queueRig();
    const board = new JobBoard({ redis: client, bullmq }, "queue", { run: "run" });
    const calls = ["waiting", "answered", "lost"].map((id) => ({ id, model: MODEL, turns: ["One."] }));
    await board.post(calls);
    await storeAnswer(client, "queue", { run: "run", call: "answered" }, { replies: [] });
    await client.del("leaktight:1:queue:run-answered", "leaktight:1:queue:run-lost");
    expect(await board.findLost(calls.map((call) => ({ call })))).toEqual([{ call: calls[2] }]);
  });

  test.each([
    ["of the wrong shape", { replies: [{ text: 7 }] }],
    ["without a reply", { replies: [] }],
    ["that lacks a turn", { replies: [{ text: "No.", finish: "stop" }] }],
  ])("an answer %s is a failure", async (_name, answer) => {
    const { client } = await queueRig();
    const board = new JobBoard({ redis: client, bullmq }, "queue", { run: "run" });
    const call = { id: "trial", model: "compatible:shop", turns: ["One.", "Two."] };
    await board.post([call]);
    await storeAnswer(client, "queue", { run: "run", call: call.id }, answer);
    expect((await board.readAnswers([{ call }]))[0][1].failure.code).toBe("bad-response");
  });
});
