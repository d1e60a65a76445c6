import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('evaluation', '0001_initial'),
        ('households', '0006_words_tried'),
        ('registry', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Placement',
            fields=[
                ('household', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to='households.household')),
                ('side', models.CharField(choices=[('dev', 'dev'), ('test', 'test')], max_length=4)),
            ],
            options={
                'default_permissions': (),
            },
        ),
        migrations.AddField(
            model_name='job',
            name='household_words',
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.CreateModel(
            name='FittedOn',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('household', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='households.household')),
                ('version', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='registry.modelversion')),
            ],
            options={
                'default_permissions': (),
                'constraints': [models.UniqueConstraint(fields=('version', 'household'), name='fitted_on_a_household_once')],
            },
        ),
    ]
