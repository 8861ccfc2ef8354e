// Uploads a ROM, plays it for a second, and saves the screen: node dist/example.js GAME.gb SCREEN.png

import { randomUUID } from "node:crypto";
import { createReadStream } from "node:fs";
import { writeFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { ConnectError, createClient } from "@connectrpc/connect";
import { createGrpcTransport } from "@connectrpc/connect-node";
import { FileService } from "./gen/framestep/v1/file_pb.js";
import { Button } from "./gen/framestep/v1/game_pb.js";
import { SessionService } from "./gen/framestep/v1/session_pb.js";

const [romPath, screenPath] = process.argv.slice(2);
const transport = createGrpcTransport({ baseUrl: `http://${process.env.FRAMESTEP_ADDR ?? "127.0.0.1:7224"}` });
const files = createClient(FileService, transport);
const sessions = createClient(SessionService, transport);

// An owner key is any secret that you make up. Only calls that carry it reach its sessions.
const newOwner = () => ({ headers: { "framestep-owner": randomUUID() } });
const owner = newOwner();

// A refusal has a reason, and changed nothing. Decide by that, never by the message.
const reasonOf = (error: unknown) => ConnectError.from(error).metadata.get("framestep-reason");

// A failure with no reason may have run. The same request again is safe, since its id makes it run once.
async function settle<Reply>(send: () => Promise<Reply>): Promise<Reply> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await send();
    } catch (error) {
      const isWorthAnother = [null, "BUSY", "SHUTTING_DOWN"].includes(reasonOf(error));
      if (!isWorthAnother || attempt === 8) throw error;
      await sleep(200 * attempt);
    }
  }
}

async function* chunks() {
  for await (const chunk of createReadStream(romPath, { highWaterMark: 1 << 20 })) yield { chunk };
}

const rom = await settle(() => files.uploadFile(chunks(), owner));
const create = { requestId: randomUUID(), romSha256: rom.sha256 };
const { sessionId, revision } = (await settle(() => sessions.createSession(create, owner))).session!.moment!;
try {
  const step = {
    sessionId,
    requestId: randomUUID(),
    expectedRevision: revision,
    inputs: [
      { buttons: [Button.START], frames: 2 },
      { buttons: [Button.RIGHT], frames: 60 },
    ],
    capture: { sampleCount: 1 },
  };
  const played = await settle(() => sessions.step(step, owner));
  await writeFile(screenPath, played.captured!.samples[0].image);
  console.log(`played to frame ${played.moment!.frame}`);

  const resent = await settle(() => sessions.step(step, owner));
  console.log(`sent again: frame ${resent.moment!.frame}, duplicate ${resent.duplicate}`);
  console.log(`with a new id: ${await sessions.step({ ...step, requestId: randomUUID() }, owner).catch(reasonOf)}`);
  console.log(`as another owner: ${await sessions.step(step, newOwner()).catch(reasonOf)}`);
} finally {
  await settle(() => sessions.closeSession({ sessionId }, owner));
}
