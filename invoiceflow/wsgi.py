"""The WSGI application, for any server."""

from django.core.wsgi import get_wsgi_application

from invoiceflow import home

home.keep_new_files_private()
home.prepare()
application = get_wsgi_application()
