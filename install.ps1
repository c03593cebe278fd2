# Installs Fairform on Windows, with a Python of its own, and puts its extension into Blender.
#   powershell -ExecutionPolicy Bypass -File install.ps1 [WHEEL]
param([string]$Package = $PSScriptRoot)

function Stop-Install([string]$Sentence, [int]$Status) {
    [Console]::Error.WriteLine($Sentence)
    exit $Status
}

function Find-Uv {
    foreach ($name in 'uv', (Join-Path $HOME '.local/bin/uv.exe')) {
        $found = Get-Command $name -CommandType Application -ErrorAction SilentlyContinue | Select-Object -First 1
        if ($found -and ((& $found.Source tool install --help) -match '--torch-backend')) { return $found.Source }
    }
}

[Console]::OutputEncoding = [Text.UTF8Encoding]::new() # in which uv prints the name of the user's folder

if (-not ((Test-Path -LiteralPath $Package -PathType Leaf) -or (Test-Path -LiteralPath "$Package/pyproject.toml"))) {
    Stop-Install "Fairform is not at ${Package}: unpack the whole download, or give the path of its wheel." 2
}
$Package = Convert-Path -LiteralPath $Package # a bare name would be looked up on PyPI

$uv = Find-Uv
if (-not $uv) {
    $env:UV_INSTALL_DIR = Join-Path $HOME '.local/bin'
    powershell -NoProfile -ExecutionPolicy Bypass -Command 'irm https://astral.sh/uv/install.ps1 | iex'
    $uv = Find-Uv
}
if (-not $uv) { Stop-Install 'uv could not be downloaded: check the network, or install uv yourself, and try again.' 1 }

# Left to itself, uv would also fetch gigabytes for an Intel or AMD GPU.
$backend = if (Get-Command nvidia-smi -ErrorAction SilentlyContinue) { 'auto' } else { 'cpu' }
if ($env:UV_TORCH_BACKEND) { $backend = $env:UV_TORCH_BACKEND }
$python = if ($env:UV_PYTHON) { $env:UV_PYTHON } else { '3.13' }

& $uv tool install --reinstall --compile-bytecode --python $python --torch-backend $backend $Package
if ($LASTEXITCODE) { Stop-Install "Fairform was not installed: see uv's message above, and docs/install.md." 1 }
& $uv tool update-shell 2>$null # it fails if it has been done, and this terminal is older
& (Join-Path (& $uv tool dir --bin) 'fairform') setup
if ($LASTEXITCODE) { exit $LASTEXITCODE }
'To check the installation, run `fairform doctor` in a new terminal.'
