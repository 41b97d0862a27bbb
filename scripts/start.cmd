@echo off
rem Install what is missing, then run rtsep with these arguments. With none, open the window.
setlocal
call :find_python
if defined python goto install
echo Installing Python 3.13 1>&2
winget install --exact --id Python.Python.3.13 --scope user
call :find_python
if defined python goto install
echo rtsep needs Python 3.11 or newer: install it from python.org, and run this again. 1>&2
goto failed

:install
%python% "%~dp0environment.py"
if not %errorlevel%==0 goto failed
"%~dp0..\.venv\Scripts\rtsep.exe" %*
exit /b %errorlevel%

:failed
rem After a double click, the message would vanish with the console.
if "%~1"=="" pause
exit /b 1

:find_python
set python=
call :try py
call :try python
call :try "%LOCALAPPDATA%\Programs\Python\Python313\python.exe"
exit /b

rem tomllib came with Python 3.11.
:try
if defined python exit /b
%1 -c "import tomllib" >nul 2>nul
if %errorlevel%==0 set python=%1
exit /b
