import type { ToolSet } from './installer.js';

const servers = ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler'];

/** The control plane and kubectl. `version` is a minor such as 1.34, or a full version. */
export function kubernetesTools(
  version = process.env.DRAINGATE_KUBERNETES || '1.34',
  hosts = { kubernetes: 'https://dl.k8s.io', etcd: 'https://github.com/etcd-io/etcd' },
): ToolSet {
  if (!/^1\.\d+(\.\d+)?$/.test(version)) {
    throw new Error(`DRAINGATE_KUBERNETES must be a version such as 1.34, not ${JSON.stringify(version)}`);
  }
  const release = version.split('.').length === 3 ? `v${version}` : `v${version}.0`;
  const etcd = 'v3.5.21';
  return {
    name: `kubernetes-${version}`,
    programs: ['etcd', 'kubectl', ...servers],
    conda: [`kubernetes-server=${version}`, `kubernetes-client=${version}`, 'etcd'],
    systems: ['linux'],
    downloads: ({ os, arch }) => [
      ...['kubectl', ...servers].map((program) => {
        const url = `${hosts.kubernetes}/release/${release}/bin/${os}/${arch}/${program}`;
        return { url, checksumUrl: `${url}.sha256` };
      }),
      archive(`${hosts.etcd}/releases/download/${etcd}`, `etcd-${etcd}-${os}-${arch}`, 'SHA256SUMS'),
    ],
  };
}

export const helmTools: ToolSet = {
  name: 'helm',
  programs: ['helm'],
  conda: ['kubernetes-helm'],
  downloads: ({ os, arch }) => {
    const url = `https://get.helm.sh/helm-v3.19.0-${os}-${arch}.tar.gz`;
    return [{ url, checksumUrl: `${url}.sha256sum`, folder: `${os}-${arch}` }];
  },
};

/** Flux embeds this major version. */
export const helm3Tools: ToolSet = { ...helmTools, name: 'helm-3', conda: ['kubernetes-helm=3'] };

export const prometheusTools: ToolSet = {
  name: 'prometheus',
  programs: ['promtool'],
  // conda-forge's prometheus comes without promtool.
  debian: ['promtool', 'prometheus'],
  downloads: ({ os, arch }) => {
    const release = 'https://github.com/prometheus/prometheus/releases/download/v3.5.0';
    return [archive(release, `prometheus-3.5.0.${os}-${arch}`, 'sha256sums.txt')];
  },
};

export const valkeyTools: ToolSet = {
  name: 'valkey-9',
  programs: ['valkey-server', 'valkey-cli'],
  conda: ['valkey-server=9'],
};
export const redisTools: ToolSet = {
  name: 'redis-8',
  programs: ['redis-server', 'redis-cli'],
  conda: ['redis-server=8'],
};

export function nodeTools(major: number): ToolSet {
  return { name: `node-${major}`, programs: ['node'], conda: [`nodejs=${major}`] };
}

function archive(release: string, folder: string, checksums: string) {
  return { url: `${release}/${folder}.tar.gz`, checksumUrl: `${release}/${checksums}`, folder };
}
