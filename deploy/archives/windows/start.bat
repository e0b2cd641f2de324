@echo off
rem Fill in these three lines. "hashrig plugin list" names the algorithms, and "hashrig demo" needs no pool.
set "ALGORITHM="
set "POOL="
set "WALLET="

if "%ALGORITHM%"=="" goto unedited
if "%POOL%"=="" goto unedited
if "%WALLET%"=="" goto unedited
"%~dp0hashrig.exe" run --algorithm "%ALGORITHM%" --pool "%POOL%" --user "%WALLET%" %*
goto end

:unedited
echo Edit start.bat first: it needs your algorithm, pool and wallet.

:end
pause
