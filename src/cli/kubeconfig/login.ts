export interface Credential {
  token?: string;
  clientCertificateData?: string;
  clientKeyData?: string;
  /** Milliseconds since the epoch. */
  expiresAt: number;
}

/** A credential that is obtained once, however many calls wait, and again when it has expired or been rejected. */
export class Login {
  private pending?: Promise<Credential>;
  private latest?: Credential;
  private rejected?: Credential;

  constructor(private readonly obtain: (rejected: Credential | undefined) => Promise<Credential>) {}

  async credential(): Promise<Credential> {
    if (this.latest && Date.now() < this.latest.expiresAt) return this.latest;
    this.pending ??= this.obtain(this.rejected)
      .then((credential) => (this.latest = credential))
      .finally(() => (this.pending = undefined));
    return this.pending;
  }

  /** A late refusal of an earlier credential says nothing about the present one. */
  reject(credential: Credential): void {
    if (credential !== this.latest) return;
    this.rejected = credential;
    this.latest = undefined;
  }
}
