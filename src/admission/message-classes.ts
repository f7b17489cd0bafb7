import { IncomingMessage, ServerResponse } from 'node:http';
import type { Express } from 'express';

/**
 * The options for the server of this app. Express sets the prototype of each request and response, and V8 then takes its slow
 * paths for them in all of Node's HTTP code. These classes have the app's prototypes from the start, so nothing is changed.
 */
export function messageClassesOf(app: Express): {
  IncomingMessage: typeof IncomingMessage;
  ServerResponse: typeof ServerResponse;
} {
  class Request extends IncomingMessage {}
  class Response<Incoming extends IncomingMessage> extends ServerResponse<Incoming> {}
  app.request = Object.setPrototypeOf(Request.prototype, app.request) as Express['request'];
  app.response = Object.setPrototypeOf(Response.prototype, app.response) as Express['response'];
  return { IncomingMessage: Request, ServerResponse: Response };
}
