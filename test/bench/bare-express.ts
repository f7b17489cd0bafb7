// The lower bound for repeated denials: Express over TLS, parsing the review and denying it unread.
import { createServer } from 'node:https';
import express from 'express';

const app = express().post('/validate', express.json({ limit: '7mb' }), (request, response) => {
  response.json({
    apiVersion: 'admission.k8s.io/v1',
    kind: 'AdmissionReview',
    response: { uid: request.body.request.uid, allowed: false, status: { code: 403, message: 'denied' } },
  });
});
const { CERT: cert, KEY: key, PORT: port } = process.env;
createServer({ cert, key }, app).listen(Number(port), '127.0.0.1', () => console.log('listening'));
