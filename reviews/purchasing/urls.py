from django.urls import path

from reviews.purchasing import views

urlpatterns = [
    path("orders/", views.order_list, name="orders"),
    path("orders/new/", views.edit_order, name="add_order"),
    path("orders/<int:pk>/", views.order_detail, name="order"),
    path("orders/<int:pk>/edit/", views.edit_order, name="edit_order"),
]
