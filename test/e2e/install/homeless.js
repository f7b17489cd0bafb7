// For `node --import`: the program runs like the image's user, who has no HOME and no entry in /etc/passwd.
import { syncBuiltinESMExports } from 'node:module';
import os from 'node:os';
import process from 'node:process';

delete process.env.HOME;
if (process.env.RUN_AS) {
  process.setgid(Number(process.env.RUN_AS));
  process.setuid(Number(process.env.RUN_AS));
} else {
  // Only root can change its user. These two functions are all that reads /etc/passwd.
  for (const [name, call] of Object.entries({ homedir: 'uv_os_homedir', userInfo: 'uv_os_get_passwd' })) {
    os[name] = () => {
      throw new Error(`A system error occurred: ${call} returned ENOENT (no such file or directory)`);
    };
  }
  syncBuiltinESMExports();
}
