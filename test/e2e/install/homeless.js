// For `node --import`: the program runs like the image's user, who has no HOME and no entry in /etc/passwd.
import { syncBuiltinESMExports } from 'node:module';
import os from 'node:os';
import process from 'node:process';

/** Only root can change its user, and not in a Node.js 20 that is linked to a shared libuv (CVE-2024-22017). */
function becomesUser(id) {
  try {
    process.setgid(id);
  } catch (error) {
    if (error.code === 'ERR_INVALID_STATE') return false;
    throw error;
  }
  process.setuid(id);
  return true;
}

delete process.env.HOME;
if (!process.env.RUN_AS || !becomesUser(Number(process.env.RUN_AS))) {
  // These two functions are all that reads /etc/passwd.
  for (const [name, call] of Object.entries({ homedir: 'uv_os_homedir', userInfo: 'uv_os_get_passwd' })) {
    os[name] = () => {
      throw new Error(`A system error occurred: ${call} returned ENOENT (no such file or directory)`);
    };
  }
  syncBuiltinESMExports();
}
