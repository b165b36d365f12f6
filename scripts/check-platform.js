// Runs before anything is installed or built, so that the user reads this and not an error from cmd.exe or Mocha.

function refuse(message) {
  console.error(message);
  process.exit(2);
}

if (process.platform === 'win32')
  refuse('evictest does not run on Windows itself. Run it inside WSL: https://learn.microsoft.com/windows/wsl/install');

// Mocha needs require() of ES modules, which came in Node 20.19 and 22.12.
if (!process.features.require_module)
  refuse(`evictest does not run on Node ${process.versions.node}. Use Node 20.19 or a later 20, or 22.12 or later.`);
