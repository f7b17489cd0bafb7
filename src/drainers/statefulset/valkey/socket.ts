// The only module that loads the client library, which takes long enough for a command to notice.
import { ErrorReply, RedisClient, RESP_TYPES } from '@redis/client';

export type Command = (string | Buffer)[];

export interface Access {
  username?: string;
  password?: string;
  /** In PEM. Without it, the connection is plain. */
  tls?: { ca: string; cert?: string; key?: string };
}

export interface Socket {
  /** From now on: if more than that arrives, it says so and closes the connection. */
  limit(maxBytes: number, onExcess: () => void): void;
  connect(): Promise<unknown>;
  /** Strings come back as Buffers, since a key can be any bytes. */
  send(command: Command): Promise<unknown>;
  close(): void;
  /** The server's own text, if the error is its answer. */
  replyIn(error: unknown): string | undefined;
}

/** The class and each client both need it. */
const PROTOCOL = { RESP: 2 } as const;
/** The library's own createClient builds a class for each new address, which takes 50 ms. */
const createClient = RedisClient.factory(PROTOCOL);

export function createSocket(host: string, port: number, { username, password, tls }: Access): Socket {
  const address = { host, port, reconnectStrategy: false as const };
  // A certificate cannot name a pod's address in advance, so only its CA is checked, as the members do among themselves.
  const secure = tls && {
    ...address,
    ...tls,
    tls: true as const,
    allowPartialTrustChain: true,
    checkServerIdentity: () => undefined,
  };
  const client = createClient({
    ...PROTOCOL,
    socket: secure ?? address,
    username,
    password,
    disableClientInfo: true,
    commandOptions: { timeout: undefined, typeMapping: { [RESP_TYPES.BLOB_STRING]: Buffer } },
  });
  // Each error also rejects the calls that it ends.
  client.on('error', () => {});
  const close = (): void => (client.isOpen ? client.destroy() : undefined);
  // The library has no limit of its own, and this is the only way to what it receives.
  const { decoder } = client._getQueue();
  const decode = decoder.write.bind(decoder);
  return {
    limit(maxBytes, onExcess) {
      let bytes = 0;
      decoder.write = (chunk: Buffer) => {
        if ((bytes += chunk.length) <= maxBytes) return decode(chunk);
        onExcess();
        close();
      };
    },
    connect: () => client.connect(),
    send: (command) => client.sendCommand(command),
    close,
    replyIn: (error) => (error instanceof ErrorReply ? error.message : undefined),
  };
}
