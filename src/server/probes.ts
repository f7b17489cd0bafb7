import express, { type Express } from 'express';

export interface ProbeDeps {
  /** Why no verdict can be given, if none can. */
  unready: () => string | undefined;
  scrape: () => Promise<{ contentType: string; text: string }>;
}

export function probeApp({ unready, scrape }: ProbeDeps): Express {
  return express()
    .disable('x-powered-by')
    .get('/healthz', (_request, response) => response.type('text').send('ok\n'))
    .get('/readyz', (_request, response) => {
      const cause = unready();
      response
        .status(cause ? 503 : 200)
        .type('text')
        .send(`${cause ?? 'ok'}\n`);
    })
    .get('/metrics', async (_request, response) => {
      const { contentType, text } = await scrape();
      response.set('Content-Type', contentType).send(text);
    });
}
